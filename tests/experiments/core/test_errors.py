"""Messages for invalid configuration values."""

from typing import Literal

import pytest
from pydantic import Field, PositiveInt, field_validator

from ifial.experiments.core.errors import ConfigModel, UserError, validate_config


class Queue(ConfigModel):
    cores: PositiveInt


class Options(ConfigModel):
    workers: Literal["auto"] | int = "auto"
    queue: str | Queue = "default"
    rates: list[float] = Field(default_factory=list)
    name: str = "a"

    @field_validator("name")
    @classmethod
    def validate_name(cls, name):
        if not name.islower():
            raise ValueError("must be lower case")
        return name


def test_validate_config_valid_value_returns_model():
    assert validate_config(Options, {"queue": {"cores": 2}}, "job").queue.cores == 2


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"workers": "2"}, "job.workers must be 'auto' or a valid integer, got '2'."),
        ({"workers": True}, "job.workers must be 'auto' or a valid integer, got True."),
        ({"queue": {"cores": 0}}, "job.queue.cores must be greater than 0, got 0."),
        ({"queue": {}}, "job.queue.cores is required."),
        ({"queue": 3}, "job.queue must be a valid string or a mapping, got 3."),
        ({"rates": [0.1, "x"]}, "job.rates must be a valid number, got 'x'."),
        ({"name": "A"}, "job.name must be lower case, got 'A'."),
        ("text", "job must be a mapping, got 'text'."),
        (
            {"queue": {"core": 1}},
            "Unknown key 'job.queue.core'. Did you mean 'job.queue.cores'? "
            "Choose from: job.queue.cores.",
        ),
    ],
)
def test_validate_config_invalid_value_names_option_and_value(value, expected):
    with pytest.raises(UserError) as error:
        validate_config(Options, value, "job")
    assert str(error.value) == expected
