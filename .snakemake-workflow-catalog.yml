usage:
  mandatory-flags:
    desc: >-
      Planning needs the Python package goldcross, so install it from this repository first.
      `--config study=NAME` picks a built-in study or a study file.
    flags: --rerun-triggers mtime params --ignore-incomplete
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
