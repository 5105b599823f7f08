/* A new emulator has translated no code yet, which makes its first process four times slower than
 * the next. So an idle processor starts one while the agent mounts the drive. */
#pragma once

/* Call it before the VM is saved, as even starting a thread is slow afterwards. */
void tcg_warmup_prepare(void);
/* Returns at once. */
void tcg_warmup_begin(void);
