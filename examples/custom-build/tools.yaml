# The built-in file tools, under their plain names: ls, read_file, write_file and the rest.
sources:
  - name: workspace
    builtin: workspace
    prefix: ""
