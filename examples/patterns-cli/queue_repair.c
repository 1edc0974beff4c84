/* patterns-cli queue repair */
#include "queue_access.h"

static void advise(const request *asked, const pat_repair_report *found) {
    if (found->lost_payloads > 0)
        report_warning("jobs without a payload cannot be retried: push each again with its --id "
                       "and --replace. To list them, run: %s",
                       queue_command_line(asked, "dead"));
    if (found->lost_results > 0)
        report_warning("jobs whose results are gone count as unknown, so a repeated push would "
                       "run them again");
    if (found->lost_schedules > 0)
        report_warning("declare the lost schedules again, from the application or with 'queue "
                       "schedule'. To list those that are left, run: %s",
                       queue_command_line(asked, "schedules"));
    if (found->recovered + found->lost_payloads + found->lost_results + found->lost_schedules > 0)
        report_warning("a key was lost. To see whether the server evicts keys, run: patterns-cli "
                       "health --uses queues");
}

static int repair(pat_client *db, const pat_queue *queue, const request *asked) {
    pat_repair_report found;
    const int code = perform_on_queue(db, asked, pat_queue_repair_report(queue, &found));
    if (code != EXIT_DONE)
        return code;
    report_values((row){{
        number_value("recovered", found.recovered),
        number_value("lost_payloads", found.lost_payloads),
        number_value("lost_results", found.lost_results),
        number_value("lost_schedules", found.lost_schedules),
    }});
    advise(asked, &found);
    return EXIT_DONE;
}

static int run_repair(pat_client *db, const request *asked) {
    return with_queue(db, asked, repair);
}

const command queue_repair_command = {
    .topic = "queue",
    .verb = "repair",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Rebuild a queue that has lost a key",
    .details = "It counts the jobs that it put back and what is gone, and says what to do next.\n"
               "It changes nothing in a sound queue, and can be run again if it is interrupted.",
    .run = run_repair,
};
