// Runs one errand in its own copy of the program, so that the page never waits for it.
import { initSync, run_errand } from "./surgelab.js";

globalThis.host = {
  post: (news) => postMessage({ news }),
  progress: (planned) => postMessage({ planned }),
};

onmessage = ({ data }) => {
  try {
    initSync({ module: data.program });
    run_errand(data.request);
    postMessage({});
  } catch (error) {
    postMessage({ cause: `The work stopped, perhaps for want of memory: ${error}` });
  }
};
