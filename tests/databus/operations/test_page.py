from prometheus_client.parser import text_string_to_metric_families

from databus.operations import task_records
from databus.operations.models import FailedTask
from realtime_engine import tasks
from tests.harness import wait_until
from tests.servers import queued

PAGE = "/admin/operations/status/"


def test_a_failure_is_counted_shown_as_text_and_can_be_retried(agency, admin_client):
    for _ in range(2):
        tasks.run_lifecycle_event.apply((1, "<b>fly"))
    assert FailedTask.objects.get().failures == 2
    assert task_records.outcomes(agency.redis)[tasks.run_lifecycle_event.name].failures_in_a_row == 2
    assert "ValueError: &#x27;&lt;b&gt;fly" in admin_client.get(PAGE).text

    queued()
    admin_client.post(
        "/admin/operations/failedtask/", {"action": "retry", "_selected_action": FailedTask.objects.get().id}
    )
    assert wait_until(queued) == [("run_lifecycle_event", [1, "<b>fly"])]
    assert not FailedTask.objects.exists()


def test_run_now_queues_the_entrys_task(agency, admin_client):
    queued()
    admin_client.post(PAGE, {"run": "scan-stale-runs-every-30s"})
    assert wait_until(queued) == [("scan_stale_runs", [])]


def test_the_page_names_causes_and_is_for_admins(agency, admin_client, client, django_user_model, redis_server):
    redis_server.stop()
    assert "No worker consumes" in admin_client.get(PAGE).text
    client.force_login(django_user_model.objects.get(username="dispatcher"))
    assert client.post(PAGE, {"run": "fetch-positions"}).status_code == 403


def test_metrics_need_their_token_and_hold_the_figures(agency, client, settings):
    agency.start_run()
    agency.drive()
    assert client.get("/metrics").status_code == 401
    assert agency.dispatcher.get("/metrics").status_code == 403
    text = client.get("/metrics", headers={"Authorization": f"Bearer {settings.METRICS_TOKEN}"}).text
    families = text_string_to_metric_families(text)
    samples = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert samples["databus_messages_total", "accepted"] == 16
    assert samples["databus_runs_in_progress",] == 1
    assert samples["databus_service_up", "workers"] == 0
