"""From a user's images and label tables to a `Dataset`, and from that to pixels.

Start with `intake.take_in`, which goes through these steps:

1. List the images and hash them: `sources`, `arrays`, `index`.
2. Decode each once, and leave out masks and copied folders: `survey`, `masks`, `folder_copies`.
3. Read the labels: `folders`, `label_table` and the table modules below it, or `builtin`.
4. Find the patients and the copies of one picture: `groups`, `copies`.
5. Split by group, and build the data set: `splits`, `labels`, `dataset`.

Later jobs use `decode` and `pixels` to get the pictures, `look_alikes` to check for leaks again,
and `draw` to pick the images that a cell trains on.
"""
