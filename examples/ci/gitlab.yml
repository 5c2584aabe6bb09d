sessionspec:
  image: python:3.13
  variables:
    SESSIONSPEC_SOURCE: "./sessionspec" # for pip
  before_script:
    - pip install "$SESSIONSPEC_SOURCE"
    # Build or install your implementation here.
  script:
    - sessionspec run sessionspec.toml
  artifacts:
    when: always
    paths: [sessionspec-out]
    reports:
      junit: sessionspec-out/junit.xml
