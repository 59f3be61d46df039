"""The two top-level folders install under `corpusmill`, where users' modules cannot shadow them."""

from setuptools import find_packages, setup

FOLDERS = ["pipelines", "transforms"]

setup(
    packages=[
        f"corpusmill.{package}"
        for package in find_packages(include=[f"{folder}*" for folder in FOLDERS])
    ],
    package_dir={f"corpusmill.{folder}": folder for folder in FOLDERS},
    package_data={"": ["py.typed", "*.jinja"]},
)
