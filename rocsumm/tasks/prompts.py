"""The standard prompts. Results are compared under these names, so a new text needs a new name."""

PLACEHOLDER = "{text}"
"""The placeholder in a prompt that is replaced by the document."""
PROMPTS = {
    "story-1": "Summarize this story in one sentence of at most 20 words.\n\n"
    "Story: {text}\n\nSummary:",
    "news-1": "Summarize this news article in three sentences.\n\nArticle: {text}\n\nSummary:",
    "sentence-1": "Summarize this text in one sentence of at most 20 words, in the text's own "
    "language.\n\nText: {text}\n\nSummary:",
    "text-1": "Summarize this text in a few sentences, in the text's own language.\n\n"
    "Text: {text}\n\nSummary:",
}
"""Each standard prompt, by its name and version."""
BY_PROTOCOL = {"rocsumm": PROMPTS["sentence-1"], "cnndm": PROMPTS["text-1"]}
"""The default prompt for a user's own texts, by the `protocol` key of their `task.toml`.

`rocsumm` scores one sentence, and `cnndm` scores whole summaries.
"""
