from reportgen.cli import script

script()
