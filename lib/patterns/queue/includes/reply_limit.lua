--#defines MAX_REPLY_BYTES
local MAX_REPLY_BYTES = 16777216 -- Nothing is added to a reply once its records and payloads come to this.
