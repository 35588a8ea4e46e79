import 'uplot/dist/uPlot.min.css';
import './styles/base.css';
import './styles/layout.css';
import './styles/components.css';
import { render } from 'preact';
import { App } from './app.js';
import { language } from './i18n/index.js';

document.documentElement.lang = language;
render(<App />, document.body);
