"""Word and PowerPoint files."""

from connectors.documents.reading.office.slides import read as read_pptx
from connectors.documents.reading.office.word import read as read_docx

__all__ = ["read_docx", "read_pptx"]
