"""A network of a sandbox's own, which has nothing but its loopback.

porch listens on that loopback from outside, with a proxy and with the ports of the sidecars. So
nothing needs to be installed inside, and what ignores the proxy finds no route at all.
"""
