__import__("nbassay").configure_nbgrader(get_config(), __file__)  # loads course_config.py
