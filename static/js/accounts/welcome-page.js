// An invitation's token is in the fragment, which reaches no log. The form takes it from there.

import { byId } from "../lib/dom.js";

byId("token").value ||= location.hash.slice(1);
