"""Keep the results of `fs-automl reproduce`, and write the tables of the docs from them.

python -m benchmarks.papers keep OUTPUT   # OUTPUT has a folder for each paper, named as the paper is
python -m benchmarks.papers page
"""

import sys

from benchmarks.papers import pages, stored


def main(command, *arguments):
    if command == "keep":
        stored.keep(*arguments)
    elif command != "page":
        sys.exit(__doc__)
    for path, text in pages.rewritten().items():
        path.write_text(text, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:] or ["--help"])
