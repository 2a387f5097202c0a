import hydra

from ifial.experiments.core import config_groups


def test_compose_inside_another_hydra_application_restores_it(tmp_path):
    (tmp_path / "application.yaml").write_text("name: outer")
    with hydra.initialize_config_dir(str(tmp_path)):
        assert config_groups.compose("seed=12345")["seed"] == 12345
        assert hydra.compose("application").name == "outer"


def test_mutating_result_does_not_affect_next_call():
    config_groups.read_group("budget", "smoke")["trials"] = 99
    assert config_groups.read_group("budget", "smoke")["trials"] == 2
