#include "server/agent/page.h"

#include "embedded/server_agent_page_answer_js.h"
#include "embedded/server_agent_page_api_js.h"
#include "embedded/server_agent_page_chart_js.h"
#include "embedded/server_agent_page_chat_js.h"
#include "embedded/server_agent_page_csv_js.h"
#include "embedded/server_agent_page_dom_js.h"
#include "embedded/server_agent_page_grid_js.h"
#include "embedded/server_agent_page_icon_svg.h"
#include "embedded/server_agent_page_index_html.h"
#include "embedded/server_agent_page_main_js.h"
#include "embedded/server_agent_page_sign_in_js.h"
#include "embedded/server_agent_page_storage_js.h"
#include "embedded/server_agent_page_style_css.h"
#include "embedded/server_agent_page_views_js.h"

namespace agent {

std::vector<PageFile> page_files() {
  const std::string script = "text/javascript; charset=utf-8";
  return {
      {"/", "text/html; charset=utf-8", embedded::server_agent_page_index_html},
      {"/page/style.css", "text/css; charset=utf-8", embedded::server_agent_page_style_css},
      {"/page/icon.svg", "image/svg+xml", embedded::server_agent_page_icon_svg},
      {"/page/answer.js", script, embedded::server_agent_page_answer_js},
      {"/page/api.js", script, embedded::server_agent_page_api_js},
      {"/page/chart.js", script, embedded::server_agent_page_chart_js},
      {"/page/chat.js", script, embedded::server_agent_page_chat_js},
      {"/page/csv.js", script, embedded::server_agent_page_csv_js},
      {"/page/dom.js", script, embedded::server_agent_page_dom_js},
      {"/page/grid.js", script, embedded::server_agent_page_grid_js},
      {"/page/main.js", script, embedded::server_agent_page_main_js},
      {"/page/sign_in.js", script, embedded::server_agent_page_sign_in_js},
      {"/page/storage.js", script, embedded::server_agent_page_storage_js},
      {"/page/views.js", script, embedded::server_agent_page_views_js},
  };
}

}  // namespace agent
