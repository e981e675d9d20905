// Starts the console: the sign-in page until there is a key, and the shell from then on.
import { get, session } from './lib/api.js';
import { fill, h } from './lib/dom.js';
import { signInPage } from './pages/sign-in.js';
import { notice } from './parts/states.js';
import { shell } from './shell.js';

let signedIn;

function enter(identity) {
  signedIn = new AbortController();
  fill(document.body, shell(identity, signedIn.signal));
}

function askForKey(message) {
  signedIn?.abort();
  signedIn = undefined;
  document.title = 'Sign in · Tool Gateway';
  fill(document.body, signInPage(message, enter));
  document.querySelector('input').focus();
}

session.onEnd = askForKey;

if (!JSON.rawJSON) {
  fill(document.body, h('main', { class: 'sign-in' },
    notice('bad', 'This browser would round large numbers in JSON, so it cannot show calls exactly. Please use a newer one.')));
} else if (session.key()) {
  get('v1/whoami').then(enter, (error) => askForKey(error.message));
} else {
  askForKey();
}
