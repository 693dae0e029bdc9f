"""The functions of python/native/module.cpp. They take keywords alone; fields.h there names those and the results."""

from typing import Any, Callable

version: str

def __getattr__(name: str) -> Callable[..., Any]: ...
