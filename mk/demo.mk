# The first thing to run on a new machine.

.PHONY: demo

demo:
	@scripts/install-packages build run demo
	@$(MAKE) all image
	@PYTHONPATH=tests $(PYTHON) demo/demo.py $(BUILD)
