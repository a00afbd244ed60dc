"""The page's Work switch and response mode. What cannot be set comes back as a note."""

from ...errors import BackendUnavailable
from ...models import Sources
from .devtools import Json
from .page import Page


def set_work(page: Page, work_iq: str, sources: Sources | None) -> list[str]:
    if work_iq == "leave":
        return contradiction(page.run("work"), sources)
    wanted = sources != "web" if sources else work_iq == "on"
    if page.run("work") is not wanted:
        parts = ("work_switch", "work_button" if wanted else "web_button")
        if any(page.run("click", part) for part in parts):
            page.until(lambda: page.run("work") is wanted, page.seconds["control"])
    found: bool | None = page.run("work")
    if found is wanted:
        return []
    if found is False and sources:
        raise BackendUnavailable(
            "This prompt needs your work data, and Copilot's Work switch would not turn on.",
            way_out="Turn it on in Sortie's browser window (`sortie login` shows it).",
        )
    reason = "was not found, or does not show its state" if found is None else "did not respond"
    return [f"Copilot's Work switch {reason}, so it may not have been {_state(wanted)}."]


def contradiction(work: bool | None, sources: Sources | None) -> list[str]:
    if work is None or sources is None or work == (sources != "web"):
        return []
    return [
        f"The prompt asks for {'work and web' if sources == 'both' else sources} sources, "
        f"but Copilot's Work switch was {_state(work)}. "
        "Sortie sets that switch only when the setting work_iq is on or off."
    ]


def _state(on: bool) -> str:
    return "on" if on else "off"


def set_mode(page: Page, mode: str) -> list[str]:
    def chosen() -> bool:
        lines = (page.run("label", "mode") or "").splitlines()
        return any(_same(line, mode) for line in lines)

    if not mode or chosen():
        return []
    button = page.run("place", "mode")
    if button is None:
        return [f'The response mode "{mode}" was not set: Copilot\'s mode menu was not found.']
    page.click_at(button)
    offered: list[str] = []
    picked = _pick(page, mode, offered)
    took = picked and page.until(chosen, page.seconds["control"])
    if page.run("entries", "mode_entry"):
        page.press("Escape")
        page.press("Escape")
    if took:
        return []
    if picked:
        return [f'The response mode "{mode}" was chosen, but the page does not confirm it.']
    return [f'The response mode "{mode}" was not set. Copilot offers: {", ".join(offered)}.']


def _pick(page: Page, mode: str, seen: list[str]) -> bool:
    """Search the menu that is opening, and its submenus. `seen` collects their entries."""

    def fresh() -> list[Json]:
        return [entry for entry in page.run("entries", "mode_entry") if entry["name"] not in seen]

    def click(entry: Json) -> None:
        page.click_at(page.run("placeOfEntry", "mode_entry", entry["name"]))

    entries = page.until(fresh, page.seconds["control"])
    seen += [entry["name"] for entry in entries]
    for entry in entries:
        if not entry["submenu"] and _same(entry["name"], mode):
            click(entry)
            return True
    for entry in entries:
        if entry["submenu"]:
            click(entry)
            if _pick(page, mode, seen):
                return True
    return False


def _same(shown: str, wanted: str) -> bool:
    return shown.casefold().split() == wanted.casefold().split()
