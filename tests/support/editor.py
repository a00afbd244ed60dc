"""The official MCP client, over the standard streams of a real `sortie mcp`."""

from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types


class Editor:
    """Call it with a tool's name and arguments. It fails on an error, unless one is expected."""

    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def begin(self, tool, /, on_progress=None, **arguments):
        return self.portal.start_task_soon(
            partial(self.client.call_tool, tool, arguments, 280, on_progress)
        )

    def __call__(self, tool, /, fails=False, **arguments):
        """The text, and the structured result."""
        result = self.begin(tool, **arguments).result()
        [block] = result.content
        assert result.is_error == fails, block.text
        assert block.text.startswith("Error: ") == fails
        return block.text, result.structured_content

    def refusal(self, tool, /, **arguments):
        return self(tool, fails=True, **arguments)[0]

    def until(self, state, **job):
        """The status, once the job is in this state."""
        for _ in range(2000):
            text, status = self("copilot_task_status", wait_sec=1, **job)
            if status["state"] == state:
                return text, status
            assert status["status"] in ("queued", "running"), text
        raise AssertionError(text)

    def request(self, method, *arguments):
        return self.portal.call(getattr(self.client, method), *arguments)


@contextmanager
def editor_on(command, folder, environment, mode="auto"):
    server = StdioServerParameters(
        command=command[0], args=command[1:], env=environment, cwd=folder
    )
    client = Client(
        server, client_info=types.Implementation(name="Test editor", version="1"), mode=mode
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Editor(portal, client)
