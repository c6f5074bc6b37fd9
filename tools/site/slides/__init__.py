"""Slides for each chapter's two lectures, made from its cells and shown by reveal.js.

``outline`` reads the lecture outlines. ``sentences`` divides the prose, ``points`` picks from it
what a slide needs, and ``titles`` names the slide. ``reader`` turns a chapter's cells into slides,
and ``deck`` arranges those as lectures. ``render`` writes one as HTML, and ``folder`` writes them
all. Only a browser knows how large a formula is, so ``static/fit.js`` divides a slide that is too
full.
"""
