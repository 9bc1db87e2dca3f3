"""Find a folder that is a second copy of another, as unpacking an archive twice leaves one."""

import re
from collections import Counter, defaultdict

from goldcross.data.index import Index
from goldcross.data.names import split_named


def find_folder_copies(index: Index, *, folders_are_classes: bool) -> dict[str, str]:
    """Each image of a folder that repeats another whole, with the image that it repeats."""
    same = defaultdict(list)
    for image in sorted(index, key=lambda image: (image.count("/"), len(image), image)):
        same[index[image]].append(image)
    repeats: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for first, *others in same.values():
        for other in others:
            theirs, ours = first.split("/"), other.split("/")
            shared = 0
            while shared < min(len(theirs), len(ours)) and theirs[-1 - shared] == ours[-1 - shared]:
                shared += 1
            # Files that differ in their class folder or their split are no spare copy.
            tops = [own[: len(own) - shared] for own in (ours, theirs)]
            sides = [set(map(split_named, top)) - {None} for top in tops]
            if shared > folders_are_classes and sides[0] == sides[1]:
                repeats["/".join(tops[0]), "/".join(tops[1])][other] = first
    sizes = Counter(
        image[: end.start()]
        for image in (index if repeats else ())
        for end in re.finditer("/", image)
    )
    return {
        copy: original
        for (folder, _), found in repeats.items()
        if 4 <= len(found) == sizes[folder]
        for copy, original in found.items()
    }
