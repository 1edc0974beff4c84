-- Corrects due_at, when a job that was pushed at pushed is due, if the clock has stepped back since.
--#needs now, pushed, due_at
if pushed > now then
    due_at = now + due_at - pushed
end
