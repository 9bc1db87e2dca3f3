"""Why a library failed, in words that fit into one of our messages."""

import os
import ssl

_MOST_CHARACTERS = 1000


def cause(error: BaseException) -> str:
    """The messages of the error and its causes, on one line. The real reason often comes last."""
    texts: list[str] = []
    link: BaseException | None = error
    while link:
        # Some errors say nothing, and a KeyError says only its key.
        said = repr(link) if isinstance(link, KeyError) or not str(link) else str(link)
        text = " ".join(said.split()).rstrip(".")
        if not any(text in earlier for earlier in texts):
            texts.append(text)
        link = link.__cause__
    whole, half = ": ".join(texts), _MOST_CHARACTERS // 2
    return whole if len(whole) <= _MOST_CHARACTERS else f"{whole[:half]} ... {whole[-half:]}"


def certificate_cure(error: BaseException, variables: tuple[str, ...]) -> str | None:
    """What to do about the error, or None if certificates did not cause it.

    `variables` are the environment variables that can name the client's certificates, in the
    order in which it tries them.
    """
    variable = next(filter(os.environ.get, variables), variables[0])
    if (path := os.environ.get(variable)) and not _holds_certificates(path):
        return f"{variable} is set to {path}, where there are no certificates. Correct or unset it."
    if "CERTIFICATE_VERIFY_FAILED" in cause(error):
        return f"If your network has certificates of its own, set {variable} to their file."
    return None


def _holds_certificates(path: str) -> bool:
    try:
        return os.path.isdir(path) or bool(ssl.create_default_context(cafile=path))
    except OSError:
        return False
