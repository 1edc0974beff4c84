-- Statements that fail inside their includer's function.
--#needs fault

if fault == 'inline' then
    error('on purpose') -- fault: inline
end
