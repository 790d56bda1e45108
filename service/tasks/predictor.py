"""One model that takes pictures. Whoever makes it says how tensors run, and where the rest does."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Self

from service.artifact import Array, Tensors
from service.tasks.options import Options, Result
from service.tasks.recipe import Characters, Classes, FitLine, FitPage, Pad, Recipe, Step, Stretch
from service.tasks.results import interpret
from service.tasks.steps import prepare
from service.tasks.work import Offload

_FEW_NUMBERS = 4096


@dataclass(frozen=True)
class Predictor:
    recipe: Recipe
    run: Callable[[Tensors], Awaitable[Tensors]]
    offload: Offload

    async def predict(self, picture: Array, options: Options) -> Result:
        recipe = self.recipe
        if options.max_side:
            recipe = self.with_page_size(FitPage(side=options.max_side)).recipe
        feed, layout = await self.offload("decode", prepare, recipe, picture)
        outputs = await self.run(feed)
        is_list = isinstance(recipe.decoder, Classes | Characters)
        if is_list and sum(output.size for output in outputs.values()) <= _FEW_NUMBERS:
            return self.offload.at_once("encode", interpret, recipe, outputs, layout, options)
        return await self.offload("encode", interpret, recipe, outputs, layout, options)

    def with_page_size(self, fit: FitPage) -> Self:
        """The same text detector, looking at pages at another size."""
        steps = self.recipe.steps
        return self._with([fit if isinstance(step, FitPage | Stretch) else step for step in steps])

    def with_margin(self, pixels: int) -> Self:
        """The same recogniser, padding a short line by no more than this."""
        return self._changing(Pad, max_margin=pixels)

    def with_squeeze(self, share: float) -> Self:
        """The same recogniser, reading a long line at this share of its width."""
        return self._changing(FitLine, squeeze=share)

    def _changing(self, kind: type[Step], **changes: float) -> Self:
        steps = self.recipe.steps
        return self._with([s.model_copy(update=changes) if type(s) is kind else s for s in steps])

    def _with(self, steps: list[Step]) -> Self:
        return replace(self, recipe=self.recipe.model_copy(update={"steps": steps}))
