import os
import subprocess
import sys

RULES = """
import sys
import econ_envs
import wages

class Pay(econ_envs.Component):
    @econ_envs.rule
    def step(self):
        self.agents.coin[0] += wages.wage()

class Paid(econ_envs.Scenario):
    def economy(self):
        return econ_envs.Economy([econ_envs.Role("worker", 2)], [Pay()])

batch = econ_envs.make_batch(Paid)
batch.reset()
batch.step({})
print(batch.agent_metrics()["wealth"][0, 0], "torch" in sys.modules)
"""


def test_an_edit_to_a_rule_in_another_file_is_never_missed(tmp_path):
    (tmp_path / "rules.py").write_text(RULES)
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    for wage in (3, 4):
        (tmp_path / "wages.py").write_text(
            f"import econ_envs\nWAGE = {wage}\n@econ_envs.rule\ndef wage(): return WAGE"
        )
        run = subprocess.run(
            [sys.executable, tmp_path / "rules.py"], env=environment, capture_output=True, text=True
        )
        assert run.stdout.split() == [f"{wage}.0", "False"], run.stderr
