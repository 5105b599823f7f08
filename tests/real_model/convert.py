"""Fetches a SmolLM2 model from Hugging Face and writes it as GGUF: convert.py NAME FILE

llama.cpp's own converter is not packaged and needs PyTorch. This covers the one architecture.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy
from huggingface_hub import snapshot_download


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_vocabulary(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def read_tensors(path):
    """A safetensors file of bfloat16, for which numpy has no type."""
    data = numpy.memmap(path, mode="r")
    header_end = 8 + int(data[:8].view("<u8")[0])
    for name, entry in json.loads(bytes(data[8:header_end])).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16", entry
            start, end = entry["data_offsets"]
            halves = data[header_end + start : header_end + end].view("<u2")
            yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def add_tensors(writer, folder, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in read_tensors(folder / "model.safetensors"):
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows; the original pairs a head's two halves.
            tensor = (
                tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            )
        name = names.get_name(name, try_suffixes=(".weight",))
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            kind = gguf.GGMLQuantizationType["Q8_0" if name.startswith("token_embd") else "Q4_0"]
            writer.add_tensor(name, gguf.quantize(tensor, kind), raw_dtype=kind)


def main(name, output):
    wanted = ["config.json", "tokenizer*.json", "model.safetensors"]
    folder = Path(snapshot_download(name, allow_patterns=wanted))
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(output, "llama")
    add_shape(writer, config)
    add_vocabulary(writer, folder)
    add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
