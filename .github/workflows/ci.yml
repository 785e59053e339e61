name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # The lab needs root on Debian 12, with namespaces, cgroups and mounts of its own.
    container:
      image: node:20-bookworm
      # Overlays cannot be stacked on the container's own, so temporary folders go to a volume.
      options: --privileged --cgroupns=host --init --volume /tmp
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Let git read a checkout that another user owns
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"

      # The tests take some of their programs from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          generate-run-shell: false

      - uses: pulumi/actions@v6
        with:
          pulumi-version: ^3

      # The tests use these in place of their stand-ins.
      - name: Install the official plugins
        run: |
          for plugin in tls random kubernetes command; do
            version=$(node -p "require('./package-lock.json').packages['node_modules/@pulumi/$plugin'].version")
            pulumi plugin install resource "$plugin" "$version"
          done

      - run: .ci/run
