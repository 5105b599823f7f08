---
x-a: &a {fail_on: high}
x-b: &b [a, b]
review:
  <<: [*a]
checks:
  - *b
  - !!str c
...
