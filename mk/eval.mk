# Runs with a real model, which CI leaves out.

.PHONY: eval eval-prove test-real-model

EVAL = $(PYTHON) -B eval/run.py --glovebox $(BUILD)/glovebox --reports $(BUILD)/eval \
	$(if $(CONFIG),--config $(CONFIG)) $(CASES)

eval: image
	@$(EVAL) $(MODEL:%=--model=%)

eval-prove: image
	@$(EVAL) --prove

test-real-model: image
	@scripts/install-packages real-model
	@GLOVEBOX_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests nice $(PYTHON) -B tests/real_model/run.py
