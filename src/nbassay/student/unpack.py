"""Makes the data and the helper modules that this cell carries available to the notebook."""


def _unpack(data: dict, modules: dict) -> tuple:
    import base64
    import hashlib
    import importlib
    import importlib.util
    import io
    import sys
    from typing import Any

    def verified(name: str, content: bytes, expected: str) -> bytes:
        if hashlib.sha256(content).hexdigest() != expected:
            raise RuntimeError(f"{name} is damaged. Copy this cell from a fresh download.")
        return content

    def open_data(name: str) -> io.BytesIO:
        """One of this notebook's data files, opened for reading."""
        if name not in files:
            raise FileNotFoundError(f"This notebook carries {list(files)}, not {name!r}.")
        return io.BytesIO(files[name])

    class Carried:
        """Lets `import` find the modules."""

        def find_spec(self, name: str, *where: object) -> Any:
            if name not in modules:
                return None
            loader: Any = self
            return importlib.util.spec_from_loader(name, loader, is_package=name == "notebook_kit")

        def create_module(self, spec: object) -> None:
            return None

        def exec_module(self, module: Any) -> None:
            exec(compile(modules[module.__name__][1], module.__name__, "exec"), vars(module))

    files = {n: verified(n, base64.b64decode(text), sha) for n, (sha, text) in data.items()}
    for name, (sha, text) in modules.items():
        verified(name, "".join(text.split()).encode(), sha)  # editors may change white space
        sys.modules.pop(name, None)
    sys.meta_path.insert(0, Carried())
    return importlib.import_module("notebook_kit.check"), open_data
