runtime:
  name: nodejs
  options:
    # Installing builds dist/, which is what runs.
    typescript: false
