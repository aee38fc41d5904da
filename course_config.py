"""Everything about this course. docs/instructors.md describes each setting."""

c = get_config()

c.Course.title = "Honest regression for materials data"
c.Course.time_zone = "UTC"  # an IANA name, such as "America/Chicago"

# In the course's time zone, such as "2027-02-05 23:59". With None, no work is late.
c.Course.deadlines = {
    "cross_validation": None,
    "loss_and_leakage": None,
    "bayesian_strength": None,
}

# Per student: {"bayesian_strength": {"student id": "2027-02-08 23:59"}}
c.Course.extensions = {}
# Per student: {"bayesian_strength": ["student id"]}
c.Course.excused = {}

# Each started day past the deadline and the grace period costs this share of the maximum.
c.LatePolicy.grace_minutes = 15
c.LatePolicy.percent_per_day = 10

# The files of data/ that each notebook carries. `nbassay data use` chooses the curve.
c.Course.data = {
    "loss_and_leakage": ["tensile_tests.csv", "detective_splits.csv"],
    "bayesian_strength": ["stress_strain.txt"],
}

# What one student's notebook may use while it is graded.
c.Limits.cell_seconds = 30
c.Limits.memory_mb = 2048

# nbgrader's own settings go here too.
c.CourseDirectory.course_id = "honest-regression"
