# Each job's params hold a fingerprint of its inputs and its code. Snakemake's other triggers
# would redo everything after a reinstall, a move or a comment.
rerun-triggers: [mtime, params]
# An output appears whole or not at all, so one that is there after a mishap is good.
ignore-incomplete: true
scheduler: greedy
