// Loads the page's scripts. A module that fails to load cannot say so itself, so this one imports nothing else.
import('./main.js').catch((error) => {
  Object.assign(document.querySelector('#status'), { textContent: 'Not open' }).dataset.state = 'offline';
  const textContent = `The page did not load. Reload it to try again. (${error.message})`;
  Object.assign(document.querySelector('#problem'), { textContent, hidden: false });
});
