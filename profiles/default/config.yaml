# Each job's params hold a fingerprint of its inputs and its code. Snakemake's other triggers
# would redo everything after a reinstall, a move or a comment.
rerun-triggers: [mtime, params]
rerun-incomplete: true
scheduler: greedy
