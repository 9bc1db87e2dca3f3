"""Find a folder that is a second copy of another, as when an archive was unpacked twice."""

import re
from collections import Counter, defaultdict

from goldcross.data.finder import common_end
from goldcross.data.index import Index
from goldcross.data.names import split_named


def find_folder_copies(index: Index, *, folders_are_classes: bool) -> dict[str, str]:
    """Map each image in a folder that wholly repeats another to the image that it repeats."""
    by_digest, counts = defaultdict(list), Counter(index.values())
    repeated = (image for image, digest in index.items() if counts[digest] > 1)
    for image in sorted(repeated, key=lambda image: (image.count("/"), len(image), image)):
        by_digest[index[image]].append(image)
    repeats: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for first, *others in by_digest.values():
        for other in others:
            original_parts, copy_parts = first.split("/"), other.split("/")
            shared = common_end(original_parts, copy_parts)
            # Files that differ in their class folder or their split are not spare copies.
            prefixes = [parts[: len(parts) - shared] for parts in (copy_parts, original_parts)]
            splits = [set(map(split_named, prefix)) - {None} for prefix in prefixes]
            if shared > folders_are_classes and splits[0] == splits[1]:
                repeats["/".join(prefixes[0]), "/".join(prefixes[1])][other] = first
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
