build: cc duration.c -o duration
checks:
  - {name: tests, run: sh test.sh}
  - {name: documented units, run: sh units.sh}
