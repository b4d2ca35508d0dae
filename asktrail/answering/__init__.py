"""All that lies between a front door and the loop: the limits, the answering job and the page's questions."""
