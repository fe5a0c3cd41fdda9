"""Ask a model behind an OpenAI-style server for summaries, several requests at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocsumm.errors import count, quote
from rocsumm.llm.replies import Reply, RequestFailed, ServerError
from rocsumm.llm.server import ChatServer
from rocsumm.tasks.documents import Document
from rocsumm_baselines.hub_models.prompt import Prompt


@dataclass(frozen=True)
class Served:
    """A model behind an OpenAI-style server, with the prompt that it is given."""

    server: ChatServer
    prompt: Prompt
    allow_missing: bool
    """Whether a document whose request fails is left out. Otherwise the failure is an error."""

    def length_warnings(self, documents: Sequence[Document], decoding: object) -> list[str]:
        """Return no warnings, since only the server knows how much its model reads."""
        return []

    def summaries(
        self, documents: Sequence[Document], decoding: object
    ) -> Iterator[dict[int, Reply]]:
        """Yield each reply as it comes, keyed by its document's index.

        If a request fails, the replies that are under way are yielded before the error is raised,
        so that none is lost.
        """
        failures: list[tuple[str, ServerError]] = []  # each with its document's id
        server_error = None  # one that concerns every request, such as a wrong key
        answered = 0
        texts = [document.text for document in documents]
        answers = self.server.ask_all(texts, self.prompt.messages, self.allow_missing)
        try:
            for index, answer in answers:
                if isinstance(answer, Reply):
                    answered += 1
                    yield {index: answer}
                else:
                    failures.append((documents[index].id, answer))
        except RequestFailed:
            pass  # it is among the failures
        except ServerError as error:
            server_error = error

        unanswered = count(len(documents) - answered, "document")
        advice = f"{unanswered} with no answer yet. The same command asks for only those"
        if server_error:
            raise ServerError(str(server_error), advice)
        if failures and not self.allow_missing:
            first_id, first_error = failures[0]
            raise ServerError(
                f"{count(len(failures), 'request')} failed. For {quote(first_id)}, {first_error}",
                f"{advice}, and with --allow-missing writes the file without them",
            )
