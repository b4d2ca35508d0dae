"""From words placed on pages to headings, paragraphs and tables. It serves PDFs and OCR alike."""
