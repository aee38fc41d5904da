"""Lets plain `pytest grader_tests` run the hidden tests against the masters."""


def pytest_configure(config):
    if not config.pluginmanager.has_plugin("nbassay"):  # the grader brings its own fixtures
        from nbassay.on_master import OnMaster

        config.pluginmanager.register(OnMaster(), "nbassay")
