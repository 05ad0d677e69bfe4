# rattler-build build --recipe packaging/conda
package:
  name: tenure
  version: 0.1.0

source:
  path: ../..

build:
  skip: not linux
  script: python -m pip install --no-build-isolation --no-index --no-deps .

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - cmake >=3.21
    - make
    - pkg-config
  host:
    - python
    - pip
    - setuptools >=70.1
    - xxhash
    - yaml
  run:
    - python
  run_constraints:
    - numba >=0.60
  ignore_run_exports:
    from_package:
      - xxhash # Only its header is used.

tests:
  - requirements:
      run:
        - numba
    script:
      env:
        TENURE_NUMBA: "1"
      content: >-
        python -c "import sys, numba;
        assert numba.njit(lambda n: len([n] * n))(3) == 3;
        assert sys.modules['tenure.numba'].is_enabled()"

about:
  summary: Optimises object lifetimes in SSA IR, and makes Numba's code faster
