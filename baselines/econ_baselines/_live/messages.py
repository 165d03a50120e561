"""What a page may send. Which kinds it may send depends on its link, and none names another seat's agent."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

MAX_BYTES, MAX_NAME = 4096, 24
MIN_RATE, MAX_RATE = 0.01, 50


def _printable(name: str) -> str:
    return "".join(filter(str.isprintable, name)).strip()


Name = Annotated[str, Field(max_length=MAX_NAME), AfterValidator(_printable)]


class _Message(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Join(_Message):
    type: Literal["join"]
    role: str
    name: Name


class Act(_Message):
    type: Literal["act"]
    action: list[int]
    step: int
    repeat: bool = False


class Rename(_Message):
    type: Literal["rename"]
    name: Name


class Signal(_Message):
    """A player is back, or takes back a choice."""

    type: Literal["here", "cancel"]


class Control(_Message):
    type: Literal["run", "pause", "end", "restart", "open", "close"]


class Pace(_Message):
    type: Literal["pace"]
    rate: float | None = Field(ge=MIN_RATE, le=MAX_RATE)


class Free(_Message):
    type: Literal["free"]
    token: str


_BY_TYPE = Field(discriminator="type")
FROM_VISITOR: TypeAdapter[Any] = TypeAdapter(Join)
FROM_SEAT: TypeAdapter[Any] = TypeAdapter(Annotated[Act | Rename | Signal, _BY_TYPE])
FROM_HOST: TypeAdapter[Any] = TypeAdapter(Annotated[Control | Pace | Free, _BY_TYPE])


def parse(kinds: TypeAdapter[Any], text: str | bytes) -> Any:
    try:
        return kinds.validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"][-1:])
        raise ValueError(f"the message was refused: {where}{first['msg']}"[:200]) from None
