// Answers each message after the number of milliseconds that it holds.
addEventListener('message', ({ data: delayMs }) => setTimeout(() => postMessage(undefined), delayMs));
