"""The small networks: `sommelier train --engine NAME`."""
