"""The top-level folders install under `corpusmill`, where users' modules cannot shadow them."""

from setuptools import find_packages, setup

CODE = ["pipelines", "transforms"]
FOR_USERS = ["configs", "examples"]
"""`corpusmill init` copies these."""

setup(
    packages=[
        f"corpusmill.{package}"
        for package in [*find_packages(include=[f"{folder}*" for folder in CODE]), *FOR_USERS]
    ],
    package_dir={f"corpusmill.{folder}": folder for folder in CODE + FOR_USERS},
    package_data={
        "": ["py.typed", "*.jinja"],
        "corpusmill.configs": ["*.yaml"],
        "corpusmill.examples": ["data/*.*", "data/*/*"],
    },
)
